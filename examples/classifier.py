"""Train LeNet-5 on Fashion-MNIST, with each step compiled and a one-cycle schedule.

python examples/classifier.py --data data --epochs 3
"""

import argparse

import pangrad as pg
from pangrad import data, nn, optim
from pangrad.vision import datasets, models, transforms

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--data", default="data", help="the folder that has Fashion-MNIST, or will get it")
parser.add_argument("--epochs", type=int, default=3)
parser.add_argument("--batch-size", type=int, default=64)
options = parser.parse_args()

pg.manual_seed(0)
prepare = transforms.Compose([transforms.ToTensor(), transforms.Normalize([0.286], [0.353])])
training = datasets.FashionMNIST(options.data, train=True, transform=prepare, download=True)
testing = datasets.FashionMNIST(options.data, train=False, transform=prepare, download=True)
batches = data.DataLoader(training, options.batch_size, shuffle=True)

model = models.LeNet5(image_size=28)
optimizer = optim.AdamW(model.parameters())
schedule = optim.lr_scheduler.OneCycleLR(optimizer, max_lr=1e-2, total_steps=options.epochs * len(batches))


@pg.jit
def train_step(images, labels):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    return loss


@pg.jit
def count_correct(images, labels):
    with pg.no_grad():
        return pg.sum(pg.argmax(model(images), axis=1) == labels)


for epoch in range(1, options.epochs + 1):
    total = 0.0
    for images, labels in batches:
        total += train_step(images, labels).item()
        schedule.step()
    correct = sum(count_correct(images, labels).item() for images, labels in data.DataLoader(testing, 500))
    print(f"epoch {epoch}: loss {total / len(batches):.4f}, accuracy {correct / len(testing):.1%}")
