// What a person has typed and not yet sent. It stays with the browser's tab, so that Back or a reload loses none of it.

export function unsent(...name) {
  const key = `hm-envs unsent ${name.join(" ")}`;
  return {
    read: () => JSON.parse(sessionStorage.getItem(key)),
    keep: (value) => sessionStorage.setItem(key, JSON.stringify(value)),
    drop: () => sessionStorage.removeItem(key),
  };
}

// Start a game. The page names the game, so asking again after a lost answer starts no second one.
export async function startGame(api, path, request) {
  const [asked, text] = [unsent("start", path), JSON.stringify(request)];
  const fresh = () => [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const id = asked.read()?.text === text ? asked.read().id : fresh();
  asked.keep({ text, id });
  const table = await api.post(path, { ...request, id });
  asked.drop();
  return table;
}
