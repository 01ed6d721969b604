"""torchmetrics, torchinfo, einops and skorch."""

import pickle

import einops
import skorch
import torch
import torchinfo
import torchmetrics as M
from einops.layers.torch import EinMix, Rearrange, Reduce
from torch import nn

torch.manual_seed(0)
scores, labels, images = torch.rand(20, 3), torch.randint(3, (20,)), torch.rand(2, 3, 16, 16)
kinds = (M.Accuracy, M.F1Score, M.AUROC, M.AveragePrecision, M.CalibrationError, M.ConfusionMatrix, M.MatthewsCorrCoef)
collection = M.MetricCollection([kind("multiclass", num_classes=3) for kind in kinds])
collection(scores[:10], labels[:10])
collection.update(scores[10:], labels[10:])
print(pickle.loads(pickle.dumps(collection)).compute())
print([kind()(*scores.T[:2]) for kind in (M.R2Score, M.SpearmanCorrCoef, M.KendallRankCorrCoef)])
print(M.image.StructuralSimilarityIndexMeasure()(images, images**2))
print(M.retrieval.RetrievalNormalizedDCG()(scores[:, 0], labels, labels.flip(0)))
print(M.BootStrapper(M.MeanSquaredError())(*scores.T[:2]))

patches = nn.Sequential(
    nn.LazyConv2d(4, 1),
    Rearrange("b c (h i) (w j) -> b (h w) (c i j)", i=4, j=4),
    EinMix("b n f -> b n g", "f g", "g", f=64, g=2),
    Reduce("b n g -> b g", "max"),
)
torchinfo.summary(patches, images.shape, col_names=("output_size", "num_params", "mult_adds"), verbose=1)
print(patches(images).tolist(), einops.einsum(scores, scores, "n a, n b -> a b")[0].tolist())

classifier = skorch.NeuralNetClassifier(
    nn.Sequential(nn.Linear(3, 8), nn.ReLU(), nn.Dropout(0.1), nn.Linear(8, 3)),
    criterion=nn.CrossEntropyLoss,
    callbacks=[skorch.callbacks.LRScheduler("StepLR", step_size=1), skorch.callbacks.Checkpoint(load_best=True)],
    lr=0.5,
    max_epochs=3,
    batch_size=8,
    iterator_train__shuffle=True,
    verbose=0,
).fit(scores.numpy(), labels.numpy())
print(classifier.history[:, "train_loss"], pickle.loads(pickle.dumps(classifier)).predict_proba(scores[:1]).tolist())
