"""Load a published GPT-2, and let it continue a text. Needs `pip install 'pangrad[pretrained]' 'tokenizers>=1'`.

python examples/gpt2.py "The lighthouse keeper" --length 40
"""

import argparse
import json

import pangrad as pg
from pangrad import nn, pretrained
from pangrad.nn import functional as F


class Projection(nn.Module):
    """A linear layer whose weight is (inputs, outputs), as GPT-2's files have it."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.weight, self.bias = nn.Parameter(pg.zeros((inputs, outputs))), nn.Parameter(pg.zeros(outputs))

    def forward(self, x):
        return x @ self.weight + self.bias


class Block(nn.Module):
    def __init__(self, width, heads, eps):
        super().__init__()
        self.heads = heads
        self.ln_1, self.ln_2 = nn.LayerNorm(width, eps), nn.LayerNorm(width, eps)
        self.attn = nn.ModuleDict({"c_attn": Projection(width, 3 * width), "c_proj": Projection(width, width)})
        self.mlp = nn.ModuleDict({"c_fc": Projection(width, 4 * width), "c_proj": Projection(4 * width, width)})

    def forward(self, x):
        batch, length, _ = x.shape
        parts = pg.reshape(self.attn.c_attn(self.ln_1(x)), (batch, length, 3, self.heads, -1))
        query, key, value = pg.unstack(pg.permute_dims(parts, (2, 0, 3, 1, 4)))
        seen = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.attn.c_proj(pg.reshape(pg.swapaxes(seen, 1, 2), x.shape))
        return x + self.mlp.c_proj(F.gelu(self.mlp.c_fc(self.ln_2(x)), approximate="tanh"))


class GPT2(nn.Module):
    """Tokens (batch, length) -> scores (batch, length, vocabulary) for the token after each."""

    def __init__(self, config):
        super().__init__()
        width, eps = config["n_embd"], config["layer_norm_epsilon"]
        self.context, self.end = config["n_positions"], config["eos_token_id"]
        self.wte, self.wpe = nn.Embedding(config["vocab_size"], width), nn.Embedding(self.context, width)
        self.h = nn.Sequential(*(Block(width, config["n_head"], eps) for _ in range(config["n_layer"])))
        self.ln_f = nn.LayerNorm(width, eps)

    def forward(self, tokens):
        x = self.wte(tokens) + self.wpe.weight[: tokens.shape[1]]
        return F.linear(self.ln_f(self.h(x)), self.wte.weight)


def load(source):
    model = GPT2(json.loads(pretrained.locate(source, "config.json").read_bytes()))
    # Some files put a prefix before each name, and also hold the causal masks and a second copy of the embedding.
    saved = {name.removeprefix("transformer."): x for name, x in pretrained.weights(source).items()}
    model.load_state_dict({name: x for name, x in saved.items() if name in model.state_dict()})
    return model.eval()


def continuation(model, tokens, length, top):
    """Each next token is drawn from the `top` likeliest.

    The text is padded to a multiple of 32 tokens, which no earlier token sees, so that few shapes need kernels.
    """
    tokens = list(tokens)
    for _ in range(length):
        recent = tokens[-model.context :]
        padded = (recent + [0] * (-len(recent) % 32))[: model.context]
        with pg.no_grad():
            scores, candidates = pg.top_k(model(pg.asarray([padded]))[0, len(recent) - 1], top)
        token = int(candidates[pg.random.categorical(pg.softmax(scores)).item()])
        if token == model.end:
            return
        tokens.append(token)
        yield token


def main():
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompt")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name on the Hugging Face Hub, or a folder")
    parser.add_argument("--length", type=int, default=40, help="how many tokens to write at most")
    parser.add_argument("--top", type=int, default=20, help="draw from this many tokens; 1 always takes the likeliest")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    tokenizer = Tokenizer.from_file(str(pretrained.locate(options.model, "tokenizer.json"))).compile()
    model = load(options.model)
    pg.manual_seed(options.seed)
    prompt = tokenizer.encode(options.prompt).ids
    written = continuation(model, prompt or [model.end], options.length, options.top)
    print(tokenizer.decode([*prompt, *written]))


if __name__ == "__main__":
    main()
