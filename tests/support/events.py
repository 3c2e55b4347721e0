from contextlib import nullcontext


class Listener:
    """Keeps the events that a test may want to read."""

    def __init__(self):
        self.notes, self.warnings, self.points = [], [], []

    def note(self, message):
        self.notes.append(message)

    def warn(self, message):
        self.warnings.append(message)

    def measure(self, update, values):
        self.points.append((update, values))

    def progress(self, total, unit):
        return nullcontext(lambda amount: None)
