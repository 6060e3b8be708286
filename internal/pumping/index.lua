-- Keeps the list of scopes that were blocked lately, newest first. Given a scope it adds that,
-- and given none it returns them all.

local LISTED = 2 * HOUR -- longer than a block lasts, plus the time until it is listed again
local MOST = 1000
local ENTRY, SIZE = '<I6c16', 22

return function(keys, added)
  local stored = call('GET', keys[1]) or ''
  local kept = {}
  if added ~= '' then kept[1] = pack(ENTRY, now + LISTED, added) end
  for at = 1, #stored, SIZE do
    local ends, scope = unpack(ENTRY, stored, at)
    if ends <= now or #kept == MOST then break end
    if added == '' then
      kept[#kept + 1] = scope
    elseif scope ~= added then
      kept[#kept + 1] = sub(stored, at, at + SIZE - 1)
    end
  end
  if added == '' then return table.concat(kept) end
  call('SET', keys[1], table.concat(kept), 'PX', whole(LISTED))
end
