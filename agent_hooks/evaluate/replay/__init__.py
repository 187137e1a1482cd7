"""The replay harness: it runs trials, counts their cases, gives the verdicts and reports them."""
