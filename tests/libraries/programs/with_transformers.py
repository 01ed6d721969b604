"""transformers: pipelines, saving and loading, generation, experts, 16-bit weights, images and speech."""

import numpy as np
import torch
import transformers as T
from PIL import Image

T.logging.set_verbosity_error()
T.logging.disable_progress_bar()
SIZES = dict(hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=24, initializer_range=0.3)
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "keeper", "counted", "ships", "again"]


def show(name, x, digits=4):
    print(name, x.dtype, *(f"{value:.{digits}f}" for value in x.flatten()[:4].tolist()))


torch.manual_seed(0)
tokenizer = T.BertTokenizer({word: number for number, word in enumerate(WORDS)})
T.BertModel(T.BertConfig(vocab_size=len(WORDS), **SIZES)).save_pretrained("bert")
tokenizer.save_pretrained("bert")
classify = T.pipeline("text-classification", model="bert")  # its new head is drawn from the seeded stream
for answer in classify(["the keeper counted ships", "again"], batch_size=2):
    print(answer["label"], f"{answer['score']:.4f}")

# A loaded model survives the overwriting of its file, and a write to it doesn't reach the file.
live, batch = T.AutoModel.from_pretrained("bert"), tokenizer("the ships", return_tensors="pt")
T.BertModel(live.config).save_pretrained("bert")
show("live", live(**batch).pooler_output)
T.AutoModel.from_pretrained("bert").pooler.dense.weight.data.zero_()
show("stored", T.AutoModel.from_pretrained("bert")(**batch).pooler_output)

prompts = dict(input_ids=torch.tensor([[0, 5, 6], [7, 8, 9]]), attention_mask=torch.tensor([[0, 1, 1], [1, 1, 1]]))
config = T.MixtralConfig(vocab_size=40, num_key_value_heads=1, num_local_experts=4, pad_token_id=0, **SIZES)
T.MixtralForCausalLM(config).save_pretrained("experts", max_shard_size="20KB")
writer = T.AutoModelForCausalLM.from_pretrained("experts")
for options in (
    {},
    dict(num_beams=3, no_repeat_ngram_size=2),
    dict(do_sample=True, top_k=20, top_p=0.9, temperature=0.8, repetition_penalty=1.2),
    dict(cache_implementation="static"),
):
    print(writer.generate(**prompts, max_new_tokens=5, **options).tolist())
writer(**prompts, labels=prompts["input_ids"], output_router_logits=True).loss.backward()
show("experts", writer.model.layers[0].mlp.experts.down_proj.grad.abs().sum((1, 2)))
for dtype in (torch.bfloat16, torch.float16):
    T.AutoModelForCausalLM.from_pretrained("experts", dtype=dtype).save_pretrained("narrow")
    narrow = T.AutoModelForCausalLM.from_pretrained("narrow")(**prompts).logits
    print(narrow.dtype, bool((narrow - writer(**prompts).logits)[1].abs().median() < 0.05))

photo = Image.fromarray(np.random.RandomState(0).randint(0, 255, (20, 30, 3), "uint8"))
pixels = T.ViTImageProcessor(size={"height": 16, "width": 16})(photo, return_tensors="pt")
show("pixels", pixels.pixel_values)
show("vit", T.ViTForImageClassification(T.ViTConfig(image_size=16, patch_size=8, **SIZES))(**pixels).logits)

# This model's `_init_weights` calls `reset_parameters`, which must leave loaded weights alone.
T.ResNetForImageClassification(T.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])).save_pretrained("resnet")
show("resnet", T.AutoModelForImageClassification.from_pretrained("resnet")(**pixels).logits)

sound = np.sin(np.arange(8000) ** 1.3 / 50)
features = T.WhisperFeatureExtractor(feature_size=8, chunk_length=1)(sound, sampling_rate=16000, return_tensors="pt")
show("features", features.input_features)
config = T.WhisperConfig(
    vocab_size=40, num_mel_bins=8, d_model=12, encoder_layers=1, decoder_layers=1, encoder_ffn_dim=16,
    decoder_ffn_dim=16, max_source_positions=50, pad_token_id=0, bos_token_id=1, eos_token_id=2,
    decoder_start_token_id=1, begin_suppress_tokens=None, init_std=0.5,
)  # fmt: skip
print(T.WhisperForConditionalGeneration(config).eval().generate(**features, max_new_tokens=5).tolist())
