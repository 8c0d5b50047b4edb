"""Enters a language model in a tournament, and plays the same conversation as an environment."""

import meeplezoo as mz


def reply(messages: list[dict[str, str]]) -> str:
    """In place of a call to a provider, which takes these messages as they are."""
    moves = messages[1]["content"].rpartition("Legal moves: ")[2].split("; ")
    return f"Let me think about it.\n\nI will play **{moves[-1]}**."


model = mz.text_agent(reply, concurrency=8, transcripts=True)
result = mz.tournament("hununga", {"model": model, "random": "random"}, games=10)
print(result)
for message in result.transcript(0)[0]["messages"]:
    print(f"\n[{message['role']}]\n{message['content']}")

env, is_over = mz.text_env("hununga", opponent="heuristic"), False
prompt, info = env.reset(seed=0)
while not is_over:
    prompt, reward, terminated, truncated, info = env.step(reply(info["messages"]))
    is_over = terminated or truncated
print(f"\nAgainst the heuristic, its return was {reward:+.0f}.")
