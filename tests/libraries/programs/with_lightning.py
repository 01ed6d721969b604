"""Lightning and Fabric: the summary, fitting with callbacks and a logger, resuming, and mixed precision."""

import csv

import lightning as L
import torch
import torchmetrics
from lightning.pytorch import callbacks, loggers
from lightning.pytorch.utilities.model_summary import ModelSummary
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Classifier(L.LightningModule):
    def __init__(self, width):
        super().__init__()
        self.save_hyperparameters()
        self.net = nn.Sequential(nn.Linear(4, width), nn.ReLU(), nn.Dropout(0.1), nn.Linear(width, 3))
        self.area = torchmetrics.AUROC("multiclass", num_classes=3)
        self.example_input_array = torch.zeros(2, 4)

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch):
        return nn.functional.cross_entropy(self(batch[0]), batch[1])

    def validation_step(self, batch):
        self.area(self(batch[0]).float(), batch[1])
        self.log_dict({"area": self.area, "loss": self.training_step(batch)})

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters(), 0.05)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.8)]


def trainer(**options):
    quiet = dict(enable_progress_bar=False, enable_model_summary=False, log_every_n_steps=1, accelerator="cpu")
    return L.Trainer(accumulate_grad_batches=2, gradient_clip_val=0.5, **quiet, **options)


L.seed_everything(0)
x = torch.randn(32, 4)
batches = DataLoader(TensorDataset(x, x[:, :3].argmax(1)), batch_size=8, shuffle=True)
print(ModelSummary(Classifier(8), max_depth=-1))

saving, log = callbacks.ModelCheckpoint("saved", monitor="loss", save_last=True), loggers.CSVLogger("logs")
watchers = [saving, callbacks.EarlyStopping("loss"), callbacks.ModelPruning("l1_unstructured", amount=0.1)]
trainer(max_epochs=2, callbacks=watchers, logger=log).fit(Classifier(8), batches, batches)
with open(f"{log.log_dir}/metrics.csv") as file:
    print([(row["area"], row["loss"]) for row in csv.DictReader(file)])

resumed = trainer(max_epochs=3, logger=False)
resumed.fit(torch.compile(Classifier(8), backend="eager"), batches, batches, ckpt_path=saving.last_model_path)
print(resumed.global_step, resumed.callback_metrics["loss"].item())
mixed = trainer(max_epochs=1, logger=False, precision="bf16-mixed")
mixed.fit(Classifier.load_from_checkpoint(saving.best_model_path), batches, batches)
print(f"{mixed.callback_metrics['loss']:.2f}")

fabric = L.Fabric(accelerator="cpu")
net = Classifier(8).net
net, optimizer = fabric.setup(net, torch.optim.SGD(net.parameters(), 0.1))
for inputs, labels in fabric.setup_dataloaders(batches):
    fabric.backward(nn.functional.cross_entropy(net(inputs), labels))
    optimizer.step()
fabric.save("fabric.ckpt", {"net": net})
with fabric.init_module(empty_init=True):
    empty = Classifier(8).net
fabric.load("fabric.ckpt", {"net": empty})
print(empty[3].bias.tolist(), torch.rand(1).item())
