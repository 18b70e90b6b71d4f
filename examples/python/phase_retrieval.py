"""Phase retrieval by one neuron, as in Arnaboldi et al., arXiv 2305.18502.

The labels are y = (teacher·x)² plus a little noise, for Gaussian x. A student on the unit sphere
learns them by SGD, one sample at a time. This trainer draws its own data, so it counts its samples.
"""

import numpy as np

import latentsweep


def train(trial: latentsweep.Trial, d: int, lr: float, noise: float) -> None:
    # Gaussian data looks the same from every direction, so the teacher can be the first axis.
    # The student starts with the overlap that a random direction typically has.
    student = np.zeros(d)
    student[:2] = np.sqrt([1 / d, 1 - 1 / d])
    rng = np.random.default_rng(trial.seed)
    student, rng = trial.keep(lambda: (student, rng))

    while True:
        x = rng.standard_normal(d)
        label = x[0] ** 2 + noise * rng.standard_normal()
        output = student @ x
        # The gradient of ½(label - output²)², less its part along the student.
        student -= lr * 2 * (output**2 - label) * output * (x - output * student)
        student /= np.linalg.norm(student)
        trial.samples += 1
        if trial.due:
            overlap = student[0]
            trial.report(loss=4 * (1 - overlap**2), overlap=abs(overlap))


if __name__ == "__main__":
    latentsweep.serve(train)
