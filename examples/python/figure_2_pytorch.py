"""The paper's Figure 2 with a PyTorch model. Change `net` or `optimizer` to measure your own."""

import torch
from torch import nn
from torch.nn.functional import mse_loss

import latentsweep


def train(trial: latentsweep.Trial, d: int, delta: float, width: int, lr: float) -> None:
    torch.manual_seed(trial.seed)
    net = nn.Sequential(nn.Linear(d, width), nn.ReLU(), nn.Linear(width, 1), nn.Flatten(0))
    optimizer = torch.optim.SGD(net.parameters(), lr=lr)
    # These two lines let an interrupted trial continue, on any worker.
    net.load_state_dict(trial.keep(net.state_dict))
    optimizer.load_state_dict(trial.keep(optimizer.state_dict))

    test_x, test_y = map(torch.from_numpy, trial.test_set(d=d, delta=delta, test_size=2048))
    for x, y in trial.batches(d=d, delta=delta, batch=64):
        optimizer.zero_grad()
        mse_loss(net(torch.from_numpy(x)), torch.from_numpy(y)).backward()
        optimizer.step()
        if trial.due:
            with torch.no_grad():
                trial.report(loss=mse_loss(net(test_x), test_y))


if __name__ == "__main__":
    latentsweep.serve(train)
