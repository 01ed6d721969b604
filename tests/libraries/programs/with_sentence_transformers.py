"""sentence-transformers: embeddings, similarity, search, a loss with cached gradients, and reranking."""

import sentence_transformers as S
import torch
import transformers as T
from sentence_transformers.sentence_transformer import losses

T.logging.set_verbosity_error()
T.logging.disable_progress_bar()
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "keeper", "counted", "ships", "again"]
TEXTS = ["the keeper counted ships", "ships again", "the keeper", "counted"]

torch.manual_seed(0)
sizes = dict(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=24, initializer_range=0.3)
T.BertModel(T.BertConfig(vocab_size=len(WORDS), **sizes)).save_pretrained("bert")
T.BertTokenizer({word: number for number, word in enumerate(WORDS)}).save_pretrained("bert")

S.SentenceTransformer("bert").save("encoder", create_model_card=False)
model = S.SentenceTransformer("encoder")
vectors = model.encode(TEXTS, normalize_embeddings=True, batch_size=3)
print(vectors.shape, *(f"{value:.4f}" for value in model.similarity(vectors[:1], vectors)[0].tolist()))
print([hit["corpus_id"] for hit in S.util.semantic_search(vectors[1:2], vectors, top_k=3)[0]])

model.train()
loss = losses.CachedMultipleNegativesRankingLoss(model, mini_batch_size=1)
value = loss([model.preprocess(TEXTS[:2]), model.preprocess(TEXTS[2:])], None)
value.backward()
print(f"{value.item():.4f} {next(model.parameters()).grad.norm().item():.4f}")

print(*(f"{score:.4f}" for score in S.CrossEncoder("bert").predict([TEXTS[:2], TEXTS[2:]])))
