"""The commands: `pangrad run --tf1 -m tensor2tensor.bin.t2t_trainer`, and so on."""
