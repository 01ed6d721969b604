"""Train a character-level Transformer on a text file, then let it write.

python examples/char_transformer.py book.txt --steps 2000
"""

import argparse
from pathlib import Path

import pangrad as pg
from pangrad import nn, optim


class Writer(nn.Module):
    """Tokens (batch, time) -> scores (batch, time, vocabulary) for the token after each."""

    def __init__(self, vocabulary, context, width, depth):
        super().__init__()
        self.tokens, self.places = nn.Embedding(vocabulary, width), nn.Embedding(context, width)
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(width, 4, 4 * width, 0.0, "gelu", batch_first=True, norm_first=True)
            for _ in range(depth)
        )
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, vocabulary)

    def forward(self, tokens):
        x = self.tokens(tokens) + self.places.weight[: tokens.shape[1]]
        for block in self.blocks:
            x = block(x, is_causal=True)
        return self.head(self.norm(x))


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("text", type=Path, help="a UTF-8 text file")
parser.add_argument("--steps", type=int, default=2000)
parser.add_argument("--context", type=int, default=64, help="how many characters the model sees")
parser.add_argument("--width", type=int, default=128)
parser.add_argument("--depth", type=int, default=4)
parser.add_argument("--length", type=int, default=400, help="how many characters to write")
options = parser.parse_args()

text = options.text.read_text(encoding="utf-8-sig")
if len(text) <= options.context:
    parser.error(f"{options.text} has {len(text)} characters; it needs more than the context of {options.context}")
alphabet = sorted(set(text))
ids = {character: index for index, character in enumerate(alphabet)}
corpus = pg.asarray([ids[character] for character in text])

pg.manual_seed(0)
model = Writer(len(alphabet), options.context, options.width, options.depth)
optimizer = optim.AdamW(model.parameters())
schedule = optim.lr_scheduler.OneCycleLR(optimizer, max_lr=5e-3, total_steps=options.steps, pct_start=0.1)


@pg.jit
def train_step(inputs, targets):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(pg.flatten(model(inputs), 0, 1), pg.flatten(targets))
    loss.backward()
    optim.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    return loss


for step in range(1, options.steps + 1):
    places = pg.random.integers(0, len(text) - options.context, (16, 1)) + pg.arange(options.context)
    loss = train_step(corpus[places], corpus[places + 1])
    schedule.step()
    if step in (1, options.steps) or step % 100 == 0:
        print(f"step {step}: loss {loss.item():.3f}")

written = corpus[: options.context].tolist()
with pg.no_grad():
    for _ in range(options.length):
        scores = model(pg.asarray([written[-options.context :]]))[:, -1]
        written.append(pg.random.categorical(pg.softmax(scores)).item())
print("".join(alphabet[index] for index in written))
