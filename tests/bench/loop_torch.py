"""A unit is one training step of a small network, on one thread."""

import torch
from slices import serve_slices
from torch.nn import Linear, ReLU, Sequential
from torch.nn.functional import cross_entropy

BATCH, WIDTH, CLASSES = 32, 128, 10

torch.set_num_threads(1)
hidden = [layer for _ in range(3) for layer in (Linear(WIDTH, WIDTH), ReLU())]
model = Sequential(*hidden, Linear(WIDTH, CLASSES))


def step():
    loss = cross_entropy(model(torch.randn(BATCH, WIDTH)), torch.randint(CLASSES, (BATCH,)))
    model.zero_grad()
    loss.backward()
    # Not torch.optim, whose imports double the time that each trial takes to start.
    with torch.no_grad():
        for weights in model.parameters():
            weights.sub_(weights.grad, alpha=0.01)


if __name__ == "__main__":
    step()
    serve_slices(step)
