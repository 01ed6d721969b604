"""torchrun, as `pangrad run -m torch.distributed.run`."""
