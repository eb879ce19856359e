"""A trained network as a TFLite file, with its weights stored as float16."""

import operator
from typing import Any

import flatbuffers
import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray
from torch import fx, nn
from torch.fx.passes.shape_prop import ShapeProp
from torch.nn.utils.fusion import fuse_conv_bn_eval

from irisdoor.iris.views import CROP_PX
from irisdoor.research.training.networks import Conv

_OPERATOR = schema.BuiltinOperator
_TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "float16": schema.TensorType.FLOAT16,
    "int32": schema.TensorType.INT32,
}


def _table(kind: str, **fields: Any) -> Any:
    table = getattr(schema, f"{kind}T")()
    vars(table).update(fields)
    return table


class _Tracer(fx.Tracer):
    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        return isinstance(m, Conv | nn.Upsample)


class _Graph:
    """TFLite's tensors, buffers and operators, as they are added."""

    def __init__(self) -> None:
        self.tensors: list[Any] = []
        self.buffers = [_table("Buffer")]
        self.operators: list[Any] = []
        self.codes: list[int] = []

    def tensor(self, shape: tuple[int, ...], data: NDArray[Any] | None = None) -> int:
        kind, buffer = "float32", 0
        if data is not None:
            kind, buffer = data.dtype.name, len(self.buffers)
            self.buffers.append(_table("Buffer", data=np.frombuffer(data.tobytes(), np.uint8)))
        name = f"t{len(self.tensors)}"
        self.tensors.append(
            _table("Tensor", shape=list(shape), type=_TYPES[kind], buffer=buffer, name=name)
        )
        return len(self.tensors) - 1

    def apply(
        self, code: int, inputs: list[int], shape: tuple[int, ...], kind: str, **options: Any
    ) -> int:
        if code not in self.codes:
            self.codes.append(code)
        output = self.tensor(shape)
        self.operators.append(
            _table(
                "Operator",
                opcodeIndex=self.codes.index(code),
                inputs=inputs,
                outputs=[output],
                builtinOptionsType=getattr(schema.BuiltinOptions, kind),
                builtinOptions=_table(kind, **options),
            )
        )
        return output

    def weights(self, values: torch.Tensor) -> int:
        data = values.detach().numpy().astype(np.float16)
        stored = self.tensor(data.shape, data)
        return self.apply(_OPERATOR.DEQUANTIZE, [stored], data.shape, "DequantizeOptions")

    def convolve(self, layer: Conv, source: int, shape: tuple[int, ...]) -> int:
        conv = layer.conv if layer.norm is None else fuse_conv_bn_eval(layer.conv, layer.norm)
        assert conv.bias is not None
        activation = schema.ActivationFunctionType
        options = {
            "strideW": conv.stride[0],
            "strideH": conv.stride[0],
            "fusedActivationFunction": activation.NONE if layer.norm is None else activation.RELU,
        }
        code, kind, axes = _OPERATOR.CONV_2D, "Conv2DOptions", (0, 2, 3, 1)
        if conv.groups > 1:
            code, kind, axes = _OPERATOR.DEPTHWISE_CONV_2D, "DepthwiseConv2DOptions", (1, 2, 3, 0)
            options["depthMultiplier"] = 1
        inputs = [source, self.weights(conv.weight.permute(axes)), self.weights(conv.bias)]
        return self.apply(code, inputs, shape, kind, **options)

    def enlarge(self, source: int, shape: tuple[int, ...]) -> int:
        inputs = [source, self.tensor((2,), np.array(shape[1:3], np.int32))]
        return self.apply(
            _OPERATOR.RESIZE_BILINEAR, inputs, shape, "ResizeBilinearOptions", halfPixelCenters=True
        )

    def to_bytes(self, output: int) -> bytes:
        graph = _table(
            "SubGraph", tensors=self.tensors, inputs=[0], outputs=[output], operators=self.operators
        )
        codes = [_table("OperatorCode", builtinCode=c, deprecatedBuiltinCode=c) for c in self.codes]
        model = _table(
            "Model", version=3, operatorCodes=codes, subgraphs=[graph], buffers=self.buffers
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def to_tflite(network: nn.Module) -> bytes:
    """Translate a network made of Conv, Upsample and +, layer by layer, to channels-last."""
    traced = fx.GraphModule(network.cpu().eval(), _Tracer().trace(network))
    ShapeProp(traced).propagate(torch.zeros(1, 1, CROP_PX, CROP_PX))
    graph = _Graph()
    made: dict[fx.Node, int] = {}
    *steps, end = traced.graph.nodes
    for node in steps:
        shape = tuple(node.meta["tensor_meta"].shape[axis] for axis in (0, 2, 3, 1))
        inputs = [made[source] for source in node.all_input_nodes]
        if node.op == "placeholder":
            made[node] = graph.tensor(shape)
        elif node.target is operator.add:
            made[node] = graph.apply(_OPERATOR.ADD, inputs, shape, "AddOptions")
        elif isinstance(layer := traced.get_submodule(node.target), Conv):
            made[node] = graph.convolve(layer, inputs[0], shape)
        else:
            made[node] = graph.enlarge(inputs[0], shape)
    return graph.to_bytes(made[end.all_input_nodes[0]])
