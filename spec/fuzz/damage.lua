-- Changes a string in a few places: bytes, cuts, repeats, and the given words.
return function(text, words)
  for _ = 1, math.random(3) do
    local at, kind = math.random(#text + 1), math.random(6)
    local insertions = {
      string.char(math.random(0, 255)),
      string.char((text:byte(at) or 0) ~ 1 << math.random(0, 7)),
      "",
      text:sub(at, at + math.random(20)):rep(math.random(40)),
      words[math.random(#words)],
    }
    local skipped = kind <= 2 and 1 or math.random(0, 4)
    text = text:sub(1, at - 1) .. (insertions[kind] and insertions[kind] .. text:sub(at + skipped) or "")
  end
  return text
end
