"""Lightning's data parallelism, with automatic and with manual optimization. PyTorch runs it as a plain script."""

import lightning as L
import torch
import torchmetrics
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Classifier(L.LightningModule):
    def __init__(self, automatic):
        super().__init__()
        self.automatic_optimization = automatic
        self.net = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 3))
        self.area = torchmetrics.AUROC("multiclass", num_classes=3)

    def training_step(self, batch):
        loss = nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        if self.automatic_optimization:
            return loss
        self.optimizers().zero_grad()
        self.manual_backward(loss)
        self.optimizers().step()

    def validation_step(self, batch):
        self.area(self.net(batch[0]), batch[1])
        self.log("area", self.area)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


L.seed_everything(0)
x = torch.randn(32, 4)
batches = DataLoader(TensorDataset(x, x[:, :3].argmax(1)), batch_size=4)
quiet = dict(enable_progress_bar=False, enable_model_summary=False, logger=False)
for automatic in (True, False):
    model = Classifier(automatic)
    trainer = L.Trainer(accelerator="cpu", devices=2, max_epochs=2, accumulate_grad_batches=1 + automatic, **quiet)
    trainer.fit(model, batches, batches)
    area = trainer.callback_metrics["area"].item()
    trainer.print(area, model.net[3].bias.tolist(), trainer.validate(model, batches, verbose=False))
