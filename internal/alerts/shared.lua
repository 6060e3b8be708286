-- One value that starts with its revision.
--
-- With no arguments, the reply is the time and the value. Otherwise the arguments replace the
-- value if theirs is the next revision, and the reply says whether they did.

local KEPT = 2 * 24 * 3600 * 1000

return function(keys, args)
  local stored = call('GET', keys[1]) or pack('<d', 0)
  if args == '' then return pack('<d', now) .. stored end
  local current = unpack('<d', stored)
  local offered = unpack('<d', args)
  if offered ~= current + 1 then return pack('<B', 0) end
  call('SET', keys[1], args, 'PX', whole(KEPT))
  return pack('<B', 1)
end
