"""Small BERT-like models that run in this process: fetching, converting and running them."""
