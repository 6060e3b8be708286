-- Weighs a request against its windows, and spends in all of them or in none.
--
-- keys: one for each window; then the owner's, if the standing is to be looked up; then the trial's.
-- reply: the standing, whether units were spent, a verdict for each window, the trial's reply.

local LOOK_UP, EXEMPT = 255, -1
local SLIDING_COUNTER, FIXED_WINDOW, SLOTS = 1, 2, 60

-- The algorithms differ only in when a spend starts to age: at once, at the end of its slot, or
-- from the start of its window.
local function stamp(algorithm, per)
  if algorithm == FIXED_WINDOW then return now - now % per end
  if algorithm == SLIDING_COUNTER then
    local slot = math.ceil(per / SLOTS)
    return now - now % slot + slot - 1
  end
  return now
end

return function(keys, args)
  local spend, standing, address, device, windows, at = unpack('<BBc6c6H', args)
  if standing == LOOK_UP then standing = recognise(keys[windows + 1], address, device) end

  local weighed, refused = {}, false
  for i = 1, windows do
    local algorithm, shadow, per, units = unpack('<BBdd', args, at)
    local limit = unpack('<d', args, at + 18 + 8 * standing) -- there is one for each standing
    at = at + 50
    local log, seen, oldest, wait = nil, 0, nil, 0
    if limit ~= EXEMPT then
      log = open(keys[i])
      seen, oldest = count(log, per)
      if seen + units > limit then
        wait = units > limit and per or blocker(log, limit - units) + per - now
        refused = refused or shadow == 0
      end
    end
    local due = stamp(algorithm, per)
    weighed[i] = {units > 0 and wait == 0 and log, units, due, per, seen, wait, (oldest or due) + per - now}
  end

  spend = spend == 1 and not refused
  local outcome = ''
  if spend and trial then spend, outcome = trial(keys[#keys], sub(args, at)) end

  local reply = pack('<BB', standing, spend and 1 or 0)
  for i = 1, windows do
    local log, units, due, per, seen, wait, reset = slice(weighed[i], 1, 7)
    reply = reply .. pack('<dddd', seen, wait, reset, spend and log and add(log, units, due, per) or 0)
  end
  return reply .. outcome
end
