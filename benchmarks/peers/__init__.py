"""teachback beside fairseq and Marian: the same text, model, batch size and threads."""
