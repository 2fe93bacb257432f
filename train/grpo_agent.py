"""The language model in this folder, as a text agent. train/grpo.py copies this file to beside the model."""

import threading
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

FOLDER = Path(__file__).parent
tokenizer = AutoTokenizer.from_pretrained(FOLDER)
model = AutoModelForCausalLM.from_pretrained(FOLDER, dtype=torch.float32)
one_at_a_time = threading.Lock()


def answer(prompt):
    chat = [{"role": "user", "content": prompt}]
    with one_at_a_time:
        asked = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt", return_dict=True)
        tokens = model.generate(**asked, max_new_tokens=16, do_sample=False)[0, asked["input_ids"].shape[1] :]
        return tokenizer.decode(tokens, skip_special_tokens=True).strip() or "(silence)"


answer.prompt_version = "compact-v1"
