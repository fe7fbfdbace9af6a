"""A training loop that keeps nothing."""

import torch
from protocol import checkpoint

torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 10))
optimizer = torch.optim.Adam(model.parameters())


def step():
    loss = torch.nn.functional.cross_entropy(
        model(torch.randn(256, 256)), torch.randint(10, (256,))
    )
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


step()
checkpoint("ready")
while True:
    step()
