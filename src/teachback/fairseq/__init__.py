"""The official fairseq, as an engine and as a format. It only ever runs in a process of its own."""
