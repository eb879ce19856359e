"""The daemon: policy, one visit, the loop and the control socket."""
