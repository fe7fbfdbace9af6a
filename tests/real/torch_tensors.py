"""A training loop that keeps each step's output by mistake."""

import torch
from protocol import checkpoint, tell


def train_step(model):
    output = model(torch.ones(256, 512))
    output.sum().backward()
    return output.detach()


def main():
    model = torch.nn.Sequential(torch.nn.Linear(512, 512), torch.nn.ReLU())
    train_step(model)  # the gradients are allocated once, before memwatch attaches
    checkpoint("ready")
    history = [train_step(model) for _ in range(100)]
    tell("in-use", sum(output.untyped_storage().nbytes() for output in history))
    checkpoint("done")


main()
