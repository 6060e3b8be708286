-- The codes of one phone, app, purpose and context are one string: hashes of who may read them
-- (the app) and who may check them (the app and the context), then the latest codes, newest first.
--
-- Codes that are live together are one verification to the person who holds the phone: any of
-- them approves it, and they share their guesses.

local OWNERS, OWNERS_SIZE = '<c6c6', 12
local CODE = '<c4BI6I6BBBBc4c10Hc0Hc0'
local NEWEST = '\0\0\0\0' -- in place of a nonce
local PENDING, APPROVED, CANCELED, EXHAUSTED, EXPIRED = 1, 2, 3, 4, 5
local DONE, MISSING, NOT_LIVE, WRONG, REPEATED = 0, 1, 2, 3, 4
local KEPT_FOR = 15 * 60 * 1000 -- after its expiry, so that a late check is told why

local function decode(stored, at)
  local nonce, status, created, expires, left, sends, mixed, delivery, origin, digest, sealed, providers, after =
    unpack(CODE, stored, at)
  if status == PENDING and expires <= now then status = EXPIRED end
  return {
    nonce = nonce, status = status, created = created, expires = expires, left = left, sends = sends,
    mixed = mixed, delivery = delivery, origin = origin, digest = digest, sealed = sealed, providers = providers,
  }, after
end

local function encode(c)
  return pack(CODE, c.nonce, c.status, c.created, c.expires, c.left, c.sends, c.mixed, c.delivery,
    c.origin, c.digest, #c.sealed, c.sealed, #c.providers, c.providers)
end

-- Returns the codes, then the two hashes.
local function load_codes(key)
  local stored, codes = call('GET', key), {}
  if not stored then return codes end
  local at = OWNERS_SIZE + 1
  while at <= #stored do
    local code, after = decode(stored, at)
    if code.expires + KEPT_FOR > now then codes[#codes + 1] = code end
    at = after
  end
  return codes, unpack(OWNERS, stored)
end

local function save_codes(key, codes, reader, checker)
  local stored, expires = reader .. checker, 0
  for _, code in ipairs(codes) do
    stored = stored .. encode(code)
    expires = math.max(expires, code.expires)
  end
  if #codes == 0 then return call('DEL', key) end
  call('SET', key, stored, 'PX', whole(expires + KEPT_FOR - now))
end

local function find(codes, nonce)
  for i, code in ipairs(codes) do
    if nonce == NEWEST or code.nonce == nonce then return code, i end
  end
end

local function close(codes, status)
  for _, code in ipairs(codes) do
    if code.status == PENDING then code.status = status end
  end
end

local function answer(result, code)
  return pack('<Bd', result, now) .. (code and encode(code) or '')
end
