-- Stores a new code, unless a pending one can be sent again.

local SUCCESSOR_WITHIN, MAX_CODES = 2 * 60 * 1000, 5

return function(keys, args)
  local reader, checker, nonce, origin, digest, ttl, guesses, chosen, sealed = unpack('<c6c6c4c4c10dBBHc0', args)
  local codes, _, stored_checker = load_codes(keys[1])
  if stored_checker ~= checker then codes = {} end

  local code, result = codes[1], DONE
  local live = code and code.status == PENDING
  if live and code.expires - now >= SUCCESSOR_WITHIN and (chosen == 0 or code.digest == digest) then
    result = REPEATED
    code.sends = math.min(code.sends + 1, 255)
    if code.origin ~= origin then code.mixed = 1 end
  else
    code = {
      nonce = nonce, status = PENDING, created = now, expires = now + ttl, left = live and code.left or guesses,
      sends = 1, mixed = 0, delivery = 0, origin = origin, digest = digest, sealed = sealed, providers = '',
    }
    table.insert(codes, 1, code)
    codes[MAX_CODES + 1] = nil
  end
  save_codes(keys[1], codes, reader, checker)
  return answer(result, code)
end
