"""The two networks. Their sizes are set by the time that a frame may take."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Conv(nn.Module):
    """A convolution padded as TFLite pads it, with batch norm and ReLU unless it is a head."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: int = 3,
        stride: int = 1,
        *,
        groups: int = 1,
        head: bool = False,
    ) -> None:
        super().__init__()
        before, extra = divmod(size - stride, 2)
        self.extra = extra
        self.conv = nn.Conv2d(inputs, outputs, size, stride, before, groups=groups, bias=head)
        self.norm = None if head else nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        """Sides must be multiples of the stride."""
        x = self.conv(functional.pad(x, (0, 1, 0, 1)) if self.extra else x)
        return x if self.norm is None else torch.relu(self.norm(x))


def _separable(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(Conv(inputs, inputs, groups=inputs), Conv(inputs, outputs, 1))


class Locator(nn.Module):
    """For each 8x8 cell: log-odds of an iris, the offset to its centre, and its log radius."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            Conv(1, 16, 4, 2), Conv(16, 32, 3, 2), _separable(32, 32), Conv(32, 48, 3, 2)
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(Conv(48, 48, 5, groups=48), Conv(48, 96, 1), Conv(96, 48, 1))
            for _ in range(3)
        )
        self.head = Conv(48, 4, 1, head=True)

    def forward(self, x: Tensor) -> Tensor:
        """(N, 1, H, W) to (N, 4, H / 8, W / 8)."""
        x = self.stem(x)
        for block in self.blocks:
            x = x + block(x)
        return self.head(x)


class Segmenter(nn.Module):
    """A U-Net. Log-odds of visible iris, of the pupil's whole disc, and of the limbus's."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                Conv(1, 16, 4, 2),
                nn.Sequential(Conv(16, 32, 3, 2), _separable(32, 32)),
                nn.Sequential(Conv(32, 48, 3, 2), Conv(48, 48)),
                nn.Sequential(Conv(48, 64, 3, 2), Conv(64, 64)),
                nn.Sequential(Conv(64, 80, 3, 2), Conv(80, 80), Conv(80, 64)),
            ]
        )
        self.up = nn.ModuleList(
            [
                nn.Sequential(Conv(64, 64), Conv(64, 48, 1)),
                nn.Sequential(Conv(48, 48), Conv(48, 32, 1)),
                nn.Sequential(_separable(32, 32), Conv(32, 16, 1)),
                _separable(16, 16),
            ]
        )
        self.enlarge = nn.Upsample(scale_factor=2, mode="bilinear")
        self.head = Conv(16, 3, 1, head=True)

    def forward(self, x: Tensor) -> Tensor:
        """(N, 1, CROP_PX, CROP_PX) to (N, 3, MAP_PX, MAP_PX)."""
        skips = []
        for stage in self.down:
            x = stage(x)
            skips.append(x)
        for stage, skip in zip(self.up, skips[-2::-1], strict=True):
            x = stage(self.enlarge(x) + skip)
        return self.head(x)
