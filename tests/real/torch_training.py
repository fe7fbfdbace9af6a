"""Two classic ways for a PyTorch job to grow. Each goes on until the test says that it may end."""

import select
import sys
import time

import torch
from protocol import checkpoint


def is_told_to_end():
    return select.select([0], [], [], 0)[0]


def kept_losses():
    """Each loss keeps its graph, and with it the activations."""
    model = torch.nn.Sequential(torch.nn.Linear(64, 512), torch.nn.Tanh(), torch.nn.Linear(512, 1))
    batch = torch.randn(64, 64)
    losses = []
    model(batch).mean()
    checkpoint("ready")
    while not is_told_to_end():
        loss = model(batch).mean()  # mark: loss
        losses.append(loss)
        time.sleep(0.05)


class Captions(torch.utils.data.Dataset):
    """Reading a string writes its reference count, and so copies its page."""

    def __init__(self):
        self.captions = [f"{index:0400}" for index in range(1_000_000)]

    def __len__(self):
        return len(self.captions)

    def __getitem__(self, index):
        return len(self.captions[index])  # mark: getitem


def data_loader():
    loader = torch.utils.data.DataLoader(Captions(), batch_size=400, num_workers=2)
    checkpoint("ready")
    for _ in loader:
        if is_told_to_end():
            break
        time.sleep(0.05)


torch.set_num_threads(1)
{"loss": kept_losses, "getitem": data_loader}[sys.argv[1]]()
