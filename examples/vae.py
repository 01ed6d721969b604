"""Train a variational autoencoder on Fashion-MNIST, and save a sheet of the clothes that it makes up.

python examples/vae.py --data data --epochs 5 --output samples.png
"""

import argparse

import pangrad as pg
from pangrad import data, nn, optim, vision
from pangrad.vision import datasets, transforms

PIXELS, HIDDEN, LATENT = 28 * 28, 256, 16


class VAE(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(PIXELS, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 2 * LATENT))
        self.decoder = nn.Sequential(nn.Linear(LATENT, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, PIXELS))

    def forward(self, pixels):
        """The negative evidence lower bound, in nats an image."""
        mean, log_variance = pg.split(self.encoder(pixels), [LATENT, LATENT], axis=1)
        code = mean + pg.exp(log_variance / 2) * pg.random.normal(mean.shape)
        error = nn.functional.binary_cross_entropy_with_logits(self.decoder(code), pixels, reduction="sum")
        divergence = pg.sum(mean**2 + pg.exp(log_variance) - log_variance - 1) / 2
        return (error + divergence) / len(pixels)


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--data", default="data", help="the folder that has Fashion-MNIST, or will get it")
parser.add_argument("--epochs", type=int, default=5)
parser.add_argument("--batch-size", type=int, default=128)
parser.add_argument("--output", default="samples.png")
options = parser.parse_args()

pg.manual_seed(0)
clothes = datasets.FashionMNIST(options.data, transform=transforms.ToTensor(), download=True)
batches = data.DataLoader(clothes, options.batch_size, shuffle=True)
model = VAE()
optimizer = optim.Adam(model.parameters(), lr=2e-3)


@pg.jit
def train_step(images):
    optimizer.zero_grad()
    loss = model(pg.flatten(images, 1))
    loss.backward()
    optimizer.step()
    return loss


for epoch in range(1, options.epochs + 1):
    total = sum(train_step(images).item() for images, _ in batches)
    print(f"epoch {epoch}: loss {total / len(batches):.1f}")

with pg.no_grad():
    samples = pg.sigmoid(model.decoder(pg.random.normal((64, LATENT))))
vision.save_image(pg.reshape(samples, (64, 1, 28, 28)), options.output)
print(f"wrote {options.output}")
