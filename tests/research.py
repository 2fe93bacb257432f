"""TRL, Inspect and JaxMARL, which are too large for the usual checks. `python3 start.py research` runs these."""

import json
import subprocess
import sys
import zlib

import inspect_ai
import jax
import numpy as np
import pytest
from datasets import Dataset
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from jaxmarl.wrappers.baselines import LogWrapper
from support import EASY, ROOT
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen3_chat_template

import hm_envs

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHORT = {"rounds": 5, "distance": 2}


def whim(prompt):
    """The same answer to the same prompt, and now and then no legal move."""
    moves = [line[2:] for line in prompt.split("LEGAL MOVES\n")[1].split("\n\n")[0].splitlines()]
    luck = zlib.crc32(prompt.encode())
    return "I pass up." if luck % 7 == 0 else f"Move: {moves[luck // 7 % min(2, len(moves))]}"


def metrics(task, folder, **arguments):
    def reply(messages, *_):
        output = ModelOutput.from_content("mockllm", whim(messages[-1].text))
        output.usage = ModelUsage()  # or the mock would download a tokenizer to count with
        return output

    model = get_model("mockllm/model", custom_outputs=reply)
    (log,) = inspect_ai.eval(f"hm_envs/{task}", model, task_args=arguments, log_dir=str(folder), display="none")
    assert log.status == "success", log.error
    return {(score.name, name): each.value for score in log.results.scores for name, each in score.metrics.items()}


@pytest.mark.parametrize("game", ["mountain", "bridge"])
def test_inspects_positions_score_as_benchs(game, tmp_path):
    (ours,) = hm_envs.bench(game, f"text:{__name__}:whim", positions=True).positions
    found = metrics("positions", tmp_path, game=game)
    assert 0 < ours.illegal < 50 and found["illegal", "mean"] == pytest.approx(ours.illegal / 100)
    assert found["value_lost", "mean"] == pytest.approx(ours.value_lost)
    assert found["best_moves", "mean"] == pytest.approx(ours.best_moves)


@pytest.mark.parametrize(("partner", "advice"), [("self", 0), ("noisy:0.25", 0), ("noisy:0.25", 2)])
def test_inspects_games_score_as_benchs(partner, advice, tmp_path):
    options = {"games": 24, "seed": 3, "players": 2, "rules": SHORT, "advice": advice}
    (row,) = hm_envs.bench("mountain", f"text:{__name__}:whim", partner, confirm=True, **options).rows
    found = metrics("games", tmp_path, game="mountain", partner=partner, **options)
    assert 0 < row.score.win_probability < 1
    assert found["wins", "win_probability"] == pytest.approx(row.score.win_probability)
    assert found["wins", "share"] == pytest.approx(row.score.share)


def test_jaxmarls_own_wrapper_plays_whole_games():
    env, count = LogWrapper(hm_envs.make_jaxmarl("mountain", 3, SHORT)), 4000

    def turn(state, key):
        choosing, dealing = jax.random.split(key)
        masks = env.get_avail_actions(state.env_state)
        actions = {agent: jax.random.categorical(choosing, jax.numpy.log(mask)) for agent, mask in masks.items()}
        _, state, rewards, dones, _ = env.step(dealing, state, actions)
        return state, (rewards["agent_2"], dones["__all__"], sum(mask[-1] for mask in masks.values()))

    def games(key):
        return jax.lax.scan(turn, env.reset(key)[1], jax.random.split(jax.random.fold_in(key, 1), 15))[1]

    rewards, dones, waiting = jax.jit(jax.vmap(games))(jax.random.split(jax.random.key(0), count))
    first = rewards[np.arange(count), dones.argmax(axis=1)]
    exact = hm_envs.solve("mountain", 3, SHORT).random_win_probability
    assert dones.any(axis=1).all() and (waiting == 2).all()
    assert abs(first.mean() - exact) < 3.3 * (exact * (1 - exact) / count) ** 0.5
    assert env.observation_space("agent_0").contains(env.reset(jax.random.key(0))[0]["agent_0"])


def tiny_model(tokenizer):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    return LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), eos_token_id=tokenizer.eos_token_id, **sizes))


def test_trl_plays_a_whole_game_through_the_tool(tmp_path, monkeypatch):
    """The model's words are scripted: it calls the tool with the moves that win the deal of seed 0."""
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    tokenizer.chat_template = qwen3_chat_template  # SmolLM2's own has no tools
    line = [move for _, move in hm_envs.solve("bridge", rules=EASY["bridge"]).best_line()]
    calls = [f"<tool_call>\n{json.dumps({'name': 'play', 'arguments': {'move': move}})}\n</tool_call>" for move in line]
    said = iter([*calls, "We won."])

    def generate(self, prompts, *_, **__):
        return [tokenizer.encode(next(said) + tokenizer.eos_token)] * len(prompts), None, None

    monkeypatch.setattr(GRPOTrainer, "_generate_single_turn", generate)
    sizes = {"per_device_train_batch_size": 2, "num_generations": 2, "max_completion_length": 1500, "max_steps": 1}
    settings = GRPOConfig(tmp_path, use_cpu=True, bf16=False, report_to="none", logging_steps=1, **sizes)
    dataset = Dataset.from_list([{"prompt": [{"role": "user", "content": ""}], "seed": 0}])
    table = hm_envs.make_tool_env("bridge", rules=EASY["bridge"], prompt="compact-v1")
    trainer = GRPOTrainer(
        tiny_model(tokenizer),
        args=settings,
        train_dataset=dataset,
        processing_class=tokenizer,
        environment_factory=table,
    )
    trainer.train()
    assert trainer.state.log_history[0]["reward"] == 1


def test_the_grpo_script_leaves_a_model_that_bench_scores(tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    for part in (tokenizer, tiny_model(tokenizer)):
        part.save_pretrained(tmp_path / "tiny")
    script = [sys.executable, ROOT / "train" / "grpo.py", "--model", "tiny", "--steps", "2", "--out", "run"]
    subprocess.run(script, cwd=tmp_path, check=True)
    report = hm_envs.bench("mountain", f"text:{tmp_path / 'run' / 'agent.py'}:answer", positions=True)
    assert report.prompt == "compact-v1" and report.positions[0].illegal > 90
