"""timm: models of three kinds, feature maps, saved weights, optimizers, a schedule and augmentation."""

import random

import numpy as np
import timm
import timm.data
import timm.optim
import timm.scheduler
import torch
from PIL import Image
from safetensors.torch import save_file


def show(name, x):
    print(name, *x.shape, *(f"{value:.4f}" for value in x.flatten()[:4].tolist()))


torch.manual_seed(0), random.seed(0), np.random.seed(0)
augment = timm.data.create_transform(32, is_training=True, auto_augment="rand-m9", re_prob=1.0, re_mode="pixel")
pictures = [Image.fromarray(np.random.randint(0, 256, (40, 50, 3), np.uint8)) for _ in range(4)]
images, labels = timm.data.Mixup(1.0, 1.0, num_classes=4)(torch.stack([*map(augment, pictures)]), torch.arange(4))
show("augmented", images.mean((1, 2, 3)))

for name, method, options in [
    ("test_resnet", "lamb", {}),
    ("test_efficientnet", "adafactorbv", {}),
    ("test_vit", "nadamw", {"img_size": 32}),
]:
    model = timm.create_model(name, num_classes=4, drop_path_rate=0.2, **options)
    optimizer = timm.optim.create_optimizer_v2(model, method, lr=1e-3, weight_decay=0.01)
    schedule, _ = timm.scheduler.create_scheduler_v2(optimizer, "cosine", num_epochs=3, warmup_epochs=0)
    average = timm.utils.ModelEmaV3(model, decay=0.5)
    for epoch in range(2):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        optimizer.load_state_dict(optimizer.state_dict())
        schedule.step(epoch + 1)
        average.update(model)
        show(name, loss)

save_file(average.module.state_dict(), "vit.safetensors")
source = {"file": "vit.safetensors", "num_classes": 4, "custom_load": False}
show("loaded", timm.create_model("test_vit", True, pretrained_cfg_overlay=source, img_size=32).eval()(images))
for level in timm.create_model("test_resnet", features_only=True).eval()(images):
    show("features", level.mean(0))
