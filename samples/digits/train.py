"""Train the digit network, and write its weights and the sample digits beside this file.

pip install torch mlxtend safetensors pillow
python samples/digits/train.py
"""

from collections import OrderedDict
from pathlib import Path

import numpy as np
from mlxtend.data import mnist_data

HERE = Path(__file__).parent
SEED, EPOCHS, BATCH = 0, 30, 50


def digits() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Split mlxtend's 5,000 MNIST digits: 4,000 images and labels to train on, then 1,000 held out."""
    pixels, labels = mnist_data()
    pixels = pixels.reshape(-1, 28, 28).astype(np.uint8)
    held_out = np.arange(len(labels)) % 5 == 4
    return pixels[~held_out], labels[~held_out], pixels[held_out], labels[held_out]


def main() -> None:
    import torch
    from PIL import Image
    from safetensors.torch import save_file
    from torch import nn

    def jittered(batch: torch.Tensor) -> torch.Tensor:
        """Turn, scale and shift each digit a little, since there are so few."""
        warps = torch.eye(2, 3) + (torch.rand(len(batch), 2, 3) - 0.5) * 0.3
        grid = nn.functional.affine_grid(warps, list(batch.shape), align_corners=False)
        return nn.functional.grid_sample(batch, grid, align_corners=False)

    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    train_pixels, train_labels, test_pixels, test_labels = digits()
    inputs, targets = torch.tensor(train_pixels)[:, None] / 255, torch.tensor(train_labels)
    network = nn.Sequential(
        OrderedDict(
            conv1=nn.Conv2d(1, 8, 5),
            relu1=nn.ReLU(),
            pool1=nn.MaxPool2d(2),
            conv2=nn.Conv2d(8, 16, 5),
            relu2=nn.ReLU(),
            pool2=nn.MaxPool2d(2),
            flatten=nn.Flatten(),
            classes=nn.Linear(16 * 4 * 4, 10),
        )
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=EPOCHS * len(inputs) // BATCH)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(inputs)).split(BATCH):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(jittered(inputs[batch])), targets[batch]).backward()
            optimiser.step()
            schedule.step()

    guesses = network(torch.tensor(test_pixels)[:, None] / 255).argmax(dim=1).numpy()
    print(f"{(guesses == test_labels).mean():.1%} right on {len(test_labels)} held-out digits")
    save_file(network.state_dict(), HERE / "network.safetensors")
    for digit in range(10):
        Image.fromarray(test_pixels[test_labels == digit][0]).save(HERE / f"{digit}.png")


if __name__ == "__main__":
    main()
