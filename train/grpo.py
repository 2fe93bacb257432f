"""Fine-tune a language model on fresh problems, with TRL's GRPO and exact rewards. It needs the `trl` extra.

python train/grpo.py --out runs/grpo
hm-envs bench mountain --positions --agent text:runs/grpo/agent.py:answer
"""

import shutil
from difflib import SequenceMatcher
from pathlib import Path

import common
import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

import hm_envs

PROBLEMS, ANSWERS = 2, 8  # in each step, and to each problem
TRAINED_LAYERS = 8  # the last ones. Leaving the rest alone halves the time on a CPU


def like_a_move(completions, values, **_):
    """So small a model starts with no legal answers at all, so it is also paid for coming near one."""
    legal = [[move for move, value in own.items() if value is not None] for own in values]
    answers = [chat[-1]["content"].strip(" ,.;\n").lower() for chat in completions]
    return [
        max(SequenceMatcher(None, said, move).ratio() for move in own) for said, own in zip(answers, legal, strict=True)
    ]


parser = common.make_parser(__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="its name on the hub, or a folder")
parser.add_argument("--steps", type=int, default=24, help="0 saves the model untrained, to score as a baseline")
asked = common.prepare(parser, parser.parse_args())

model = AutoModelForCausalLM.from_pretrained(asked.model, dtype=torch.float32)
tokenizer = AutoTokenizer.from_pretrained(asked.model, padding_side="left")
# So small a model runs on and on, so an answer also ends at its first mark. The saved model keeps this setting.
ends = [tokenizer.eos_token_id, *(tokenizer.encode(mark, add_special_tokens=False)[-1] for mark in ",.;\n")]
model.generation_config.eos_token_id = ends
if asked.steps:
    model.requires_grad_(False)
    model.base_model.layers[-TRAINED_LAYERS:].requires_grad_(True)
    count = asked.steps * PROBLEMS
    problems = hm_envs.problems(asked.table, count, asked.seed, partner=asked.partners, prompt="compact-v1")
    chats = [problem | {"prompt": [{"role": "user", "content": problem["prompt"]}]} for problem in problems]
    settings = GRPOConfig(
        output_dir=asked.out,
        max_steps=asked.steps,
        learning_rate=2e-4,
        lr_scheduler_type="constant",
        per_device_train_batch_size=PROBLEMS * ANSWERS,
        num_generations=ANSWERS,
        max_completion_length=3 + max(len(tokenizer.encode(move)) for move in asked.table.action_names),
        generation_kwargs={"eos_token_id": ends},
        gradient_checkpointing=False,
        bf16=torch.cuda.is_available(),
        use_cpu=not torch.cuda.is_available(),
        logging_steps=4,
        save_strategy="no",
        report_to="none",
        seed=asked.seed,
    )
    rewards, dataset = [hm_envs.make_reward(asked.table), like_a_move], Dataset.from_list(chats)
    GRPOTrainer(model, rewards, settings, dataset, processing_class=tokenizer).train()

model.save_pretrained(asked.out)
tokenizer.save_pretrained(asked.out)
shutil.copy(Path(__file__).with_name("grpo_agent.py"), asked.out / "agent.py")
print(f"The agent is text:{asked.out / 'agent.py'}:answer")
