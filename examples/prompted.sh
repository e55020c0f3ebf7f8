#!/bin/sh
# A prompted model with a prompt of your own, and two examples from the training split.
harness run --tasks demo --limit 10 --systems hf:google/flan-t5-small \
    --set "hf:google/flan-t5-small.prompt=Make this review {target}: {text}" \
    --set hf:google/flan-t5-small.shots=2 "$@"
