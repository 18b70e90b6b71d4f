"""A scikit-learn classifier of handwritten digits. It has no threshold, so it returns its metrics."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

import latentsweep

# Each trial starts from a copy of this process, so the data is loaded only once.
IMAGES, LABELS = load_digits(return_X_y=True)


def train(trial: latentsweep.Trial, examples: int, kernel: str, C: float) -> dict[str, float]:
    train_x, test_x, train_y, test_y = train_test_split(
        IMAGES, LABELS, train_size=examples, test_size=500, stratify=LABELS, random_state=trial.seed
    )
    classifier = SVC(kernel=kernel, C=C).fit(train_x, train_y)
    trial.samples = examples
    return {
        "accuracy": classifier.score(test_x, test_y),
        "support_vectors": len(classifier.support_),
    }


if __name__ == "__main__":
    latentsweep.serve(train)
