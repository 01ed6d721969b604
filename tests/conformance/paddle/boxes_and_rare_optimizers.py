"""Box operations, and NAdam, RAdam and L-BFGS with their saved states."""

import numpy as np
import paddle
from paddle import nn
from paddle.vision.ops import RoIAlign, nms, roi_align, yolo_box, yolo_loss


def show(x):
    print(np.round(x.numpy().astype("float64"), 6).ravel().tolist())


boxes = paddle.to_tensor([[0, 0, 4, 4], [0.5, 0, 4, 4.5], [3, 2, 9, 7], [1, 1, 1.4, 1.2]])
scores, kinds = paddle.to_tensor([0.5, 0.9, 0.7, 0.1]), paddle.to_tensor([0, 1, 1, 2])
print(nms(boxes).tolist(), nms(boxes, 0.3, scores).tolist())
print(nms(boxes, 0.3, scores, kinds, [0, 1]).tolist(), nms(boxes, 0.3, scores, kinds, [0, 1, 2], top_k=2).tolist())
images = paddle.to_tensor(np.sin(np.arange(60, dtype="float32")).reshape(2, 1, 5, 6), stop_gradient=False)
counts = paddle.to_tensor([2, 2], "int32")
crops = RoIAlign(2)(images, boxes, counts)
crops.sum().backward()
show(crops)
show(images.grad[0])
show(roi_align(images, boxes, counts, (2, 2), spatial_scale=0.5, sampling_ratio=2, aligned=False))

head = paddle.to_tensor(np.sin(np.arange(112, dtype="float32")).reshape(2, 14, 2, 2), stop_gradient=False)
objects = paddle.to_tensor([[[0.3, 0.6, 0.5, 0.4], [0, 0, 0, 0]], [[0.7, 0.2, 0.2, 0.3], [0.4, 0.4, 0.9, 0.9]]])
labels, weights = paddle.to_tensor([[1, 0], [0, 1]], "int32"), paddle.to_tensor([[0.8, 1], [1, 1]])
losses = yolo_loss(head, objects, labels, [3, 4, 8, 7, 15, 15], [0, 1], 2, 0.3, 8, weights, scale_x_y=1.1)
losses.sum().backward()
show(losses)
show(head.grad[0])
for part in yolo_box(head.detach(), paddle.to_tensor([[20, 30], [16, 16]], "int32"), [3, 4, 8, 7], 2, 0.5, 8):
    show(part)


def start():
    return paddle.create_parameter([2], "float32", default_initializer=nn.initializer.Assign([-1.0, 2.0]))


for kind in (paddle.optimizer.NAdam, paddle.optimizer.RAdam):
    w = start()
    optimizer = kind(0.1, beta2=0.9, parameters=[w], weight_decay=0.1)
    for _ in range(2):
        for _ in range(4):
            (w * w).sum().backward()
            optimizer.step()
            optimizer.clear_grad()
        saved = optimizer.state_dict()
        optimizer.set_state_dict(saved)
        show(w)
    for key in sorted(saved):
        print(key.removeprefix(w.name), end=" ")
        show(saved[key])

for search in (None, "strong_wolfe"):
    w = start()
    optimizer = paddle.optimizer.LBFGS(0.5, max_iter=3, max_eval=20, line_search_fn=search, parameters=[w])

    def closure(w=w, optimizer=optimizer):
        optimizer.clear_grad()
        loss = (w * w * paddle.to_tensor([1.0, 3.0]) + w).sum()
        loss.backward()
        return loss

    for _ in range(2):
        show(optimizer.step(closure))
    show(w)
    print(optimizer.state_dict()["state"]["n_iter"])
