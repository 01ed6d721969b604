"""What 16-bit and 8-bit weights gain and cost on published models. It needs transformers.

    pangrad run benchmarks/quantized.py

The text is the language reference that ships with Python, so it needs no download of its own.
"""

import time
from pydoc_data.topics import topics

import torch
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

import pangrad
from pangrad import ops

WRITER, CLASSIFIER = "openai-community/gpt2", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXT = " ".join(" ".join(topics[name] for name in sorted(topics)).split())


def loaded(kind, name, form):
    model = kind.from_pretrained(name, dtype=torch.bfloat16 if form == "bfloat16" else torch.float32)
    return pangrad.quantize(model) if form == "8-bit" else model


def ms_per_token(model):
    def write(count):
        prompt = torch.arange(100, 112)[None]
        start = time.perf_counter()
        model.generate(prompt, min_new_tokens=count, max_new_tokens=count, do_sample=False, pad_token_id=0)
        return 1e3 * (time.perf_counter() - start) / count

    write(8)
    return min(write(64) for _ in range(2))


def agreement(found, reference):
    return f"{(found == reference).float().mean().item():.1%}"


@torch.no_grad()
def main():
    passages = (
        AutoTokenizer.from_pretrained(WRITER)(TEXT[:40_000], return_tensors="pt").input_ids[0, :4096].view(8, 1, -1)
    )
    sentences = [sentence for sentence in TEXT.split(". ") if 40 < len(sentence) < 160][:256]
    batch = AutoTokenizer.from_pretrained(CLASSIFIER)(sentences, return_tensors="pt", padding=True)
    reference = None
    print("weights    MiB   ms a token   perplexity   same next token   same class")
    for form in ("float32", "bfloat16", "8-bit"):
        model = loaded(AutoModelForCausalLM, WRITER, form)
        answers = [(y.loss.item(), y.logits.argmax(-1)) for y in (model(ids, labels=ids) for ids in passages)]
        perplexity = torch.tensor([loss for loss, _ in answers]).mean().exp().item()
        tokens = torch.cat([best for _, best in answers])
        classes = loaded(AutoModelForSequenceClassification, CLASSIFIER, form)(**batch).logits.argmax(-1)
        reference = reference or (tokens, classes)
        mib = sum(ops.nbytes(x) for x in model.parameters()) / 2**20
        same = map(agreement, (tokens, classes), reference)
        print(f"{form:9} {mib:4.0f} {ms_per_token(model):12.1f} {perplexity:12.2f} {next(same):>17} {next(same):>12}")


main()
