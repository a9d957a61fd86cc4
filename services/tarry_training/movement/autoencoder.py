"""The sparse autoencoder: reconstruction, weight decay and a KL penalty on mean activation."""

import math
from collections.abc import Callable

import torch

from tarry.domain.movement.blur import Singles
from tarry.domain.movement.patterns import Encoder

HIDDEN_UNITS = 100
TARGET_ACTIVATION = 0.01

_WEIGHT_DECAY = 1e-4
_SPARSITY = 0.5
_BATCH = 256
_EPOCHS = 150
_MOST_STEPS = 800
_RATE = 0.01


def train(inputs: Singles, seed: int, progress: Callable[[float], None]) -> Encoder:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    # Its own generator, on the CPU, draws the same numbers on any device and in any thread.
    generator = torch.Generator().manual_seed(seed)
    data = torch.from_numpy(inputs).to(device)
    count, width = data.shape
    drawn = torch.randn(width, HIDDEN_UNITS, generator=generator).to(device) / math.sqrt(width)
    encoding, decoding = drawn.clone(), drawn.T.contiguous()
    bias = torch.full((HIDDEN_UNITS,), TARGET_ACTIVATION, device=device).logit()
    offset = data.mean(dim=0)
    parameters = [each.requires_grad_() for each in (encoding, bias, decoding, offset)]
    optimiser = torch.optim.Adam(parameters, _RATE)

    steps = min(_MOST_STEPS, _EPOCHS * math.ceil(count / _BATCH))
    for step in range(steps):
        batch = data[torch.randperm(count, generator=generator)[:_BATCH].to(device)]
        hidden = torch.sigmoid(batch @ encoding + bias)
        error = (hidden @ decoding + offset - batch).square().sum(dim=1).mean()
        decay = encoding.square().sum() + decoding.square().sum()
        loss = (error + _WEIGHT_DECAY * decay) / 2 + _SPARSITY * _divergence(hidden.mean(dim=0))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        if step % 50 == 0:
            progress(step / steps)

    # The units that explain the most come first, which is how they are shown.
    order = (torch.sigmoid(data @ encoding + bias).std(dim=0) * decoding.norm(dim=1)).argsort()
    order = order.flip(0)
    return Encoder(encoding[:, order].detach().cpu().numpy(), bias[order].detach().cpu().numpy())


def _divergence(activation: torch.Tensor) -> torch.Tensor:
    mean, target = activation.clamp(1e-6, 1 - 1e-6), TARGET_ACTIVATION
    return (target * (target / mean).log() + (1 - target) * ((1 - target) / (1 - mean)).log()).sum()
