-- Compares a guess, as the trial of the guess windows: they spend only if a live code was missed.
local function trial(key, args)
  local checker, nonce, digest = unpack('<c6c4c10', args)
  local codes, reader, stored_checker = load_codes(key)
  local asked = stored_checker == checker and find(codes, nonce)
  if not asked then return false, answer(MISSING) end
  if asked.status ~= PENDING then return false, answer(NOT_LIVE, asked) end

  local right = false
  for _, code in ipairs(codes) do
    right = right or code.status == PENDING and code.digest == digest
  end
  if right then
    close(codes, APPROVED)
  else
    for _, code in ipairs(codes) do
      if code.status == PENDING then code.left = code.left - 1 end
    end
    if asked.left == 0 then close(codes, EXHAUSTED) end
  end
  save_codes(key, codes, reader, checker)
  return not right, answer(right and DONE or WRONG, asked)
end
