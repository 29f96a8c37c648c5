-- Builds the world that scripts live in. It is given the functions that Java provides, and returns the ways in.
local host = ...
local sethook, getinfo = debug.sethook, debug.getinfo
local STEPS_PER_CHECK = 2000
local LONGEST_PATTERN = 4000

-- Limits. Once the host has said stop, the hook fires at every instruction, so that no pcall can outlive it.
local function check()
  if host.must_stop(collectgarbage('count')) then
    sethook(check, '', 1)
    error('stopped', 0)
  end
end

-- A finalizer runs in every cycle of the collector, so memory is checked inside string.rep and the like too.
local function watch_memory()
  getmetatable(newproxy(true)).__gc = function()
    watch_memory()
    if host.over_memory(collectgarbage('count')) then error('stopped', 0) end
  end
end
collectgarbage('setstepmul', 1000000)
watch_memory()

-- A script may be run again, so nothing that it can reach may keep a change.
local frozen = {}
local function refuse() error('Attempt to modify a readonly table', 2) end
local function freeze(fields)
  local view = setmetatable({}, {__index = fields, __newindex = refuse, __metatable = false})
  frozen[view] = true
  return view
end

-- The matcher recurses once for each item of a pattern, with no check of its own.
for _, name in ipairs({'find', 'match', 'gmatch', 'gsub'}) do
  local original = string[name]
  string[name] = function(text, pattern, ...)
    if type(pattern) == 'string' and #pattern > LONGEST_PATTERN and not (name == 'find' and select(2, ...)) then
      error('pattern too long', 2)
    end
    return original(text, pattern, ...)
  end
end
string.gfind, string.dump = string.gmatch, nil
getmetatable('').__metatable = false
math.random, math.randomseed = host.random, host.randomseed

-- A hook belongs to one coroutine.
local create, wrap = coroutine.create, coroutine.wrap
local function hooked(body)
  if type(body) ~= 'function' then error('bad argument #1 (Lua function expected)', 3) end
  return function(...) sethook(check, '', STEPS_PER_CHECK) return body(...) end
end
coroutine.create = function(body) return create(hooked(body)) end
coroutine.wrap = function(body) return wrap(hooked(body)) end

local globals = {_VERSION = _VERSION}
for name in ('assert error gcinfo getmetatable ipairs next pairs rawequal rawget select setmetatable tonumber ' ..
    'tostring type unpack'):gmatch('%S+') do
  globals[name] = _G[name]
end
for _, name in ipairs({'string', 'table', 'math', 'coroutine'}) do globals[name] = freeze(_G[name]) end
for _, name in ipairs({'cjson', 'cmsgpack', 'struct', 'bit'}) do globals[name] = freeze(host[name]) end
local environment = freeze(globals)
globals._G = environment
setmetatable(globals, {__index = function(_, name)
  error("Script attempted to access nonexistent global variable '" .. tostring(name) .. "'", 2)
end})

function globals.rawset(target, key, value)
  if frozen[target] then refuse() end
  return rawset(target, key, value)
end

function globals.collectgarbage(option)
  return (option == nil or option == 'collect' or option == 'count') and collectgarbage(option or 'collect') or 0
end

local function outcome(ok, first, ...)
  if not ok and type(first) == 'table' and type(rawget(first, 'err')) == 'string' then first = first.err end
  return ok, first, ...
end
function globals.pcall(...) return outcome(pcall(...)) end

-- A handler would be called inside the hook, where no limit applies, so it is called afterwards.
local function handled(handler, ok, ...)
  if ok then return true, ... end
  return false, select(2, pcall(handler, (...)))
end
function globals.xpcall(body, handler) return handled(handler, pcall(body)) end

local function compile(source, name)
  if tostring(source):byte(1) == 27 then return nil, 'bytecode cannot be loaded' end
  local chunk, problem = loadstring(source, name)
  return chunk and setfenv(chunk, environment), problem
end
globals.loadstring = compile

local redis = host.redis
redis.LOG_DEBUG, redis.LOG_VERBOSE, redis.LOG_NOTICE, redis.LOG_WARNING = 0, 1, 2, 3
redis.REPL_NONE, redis.REPL_AOF, redis.REPL_SLAVE, redis.REPL_REPLICA, redis.REPL_ALL = 0, 1, 2, 2, 3
function redis.replicate_commands() return true end
function redis.set_repl() end
function redis.log() end
function redis.acl_check_cmd() return true end
function redis.status_reply(text)
  return type(text) == 'string' and {ok = text} or {err = 'ERR wrong number or type of arguments'}
end
function redis.error_reply(text)
  if type(text) ~= 'string' then return {err = 'ERR wrong number or type of arguments'} end
  text = text:gsub('^%-', '')
  return {err = text:find(' ', 1, true) and text or 'ERR ' .. text}
end
globals.redis = freeze(redis)

local registering
local FLAGS = {['no-writes'] = 1, ['allow-oom'] = 1, ['allow-stale'] = 1, ['no-cluster'] = 1, ['allow-cross-slot-keys'] = 1}
function redis.register_function(name, callback)
  local function need(condition, problem) if not condition then error({err = 'ERR ' .. problem}) end end
  need(registering, 'redis.register_function can only be called on FUNCTION LOAD command')
  local given = type(name) == 'table' and name or {function_name = name, callback = callback}
  need(type(given.function_name) == 'string', 'first argument to redis.register_function must be a string')
  need(type(given.callback) == 'function', 'second argument to redis.register_function must be a function')
  need(given.function_name:find('^[%w_]+$'),
    'Library names can only contain letters, numbers, or underscores(_) and must be at least one character long')
  need(not registering.callbacks[given.function_name], 'Function already exists in the library')
  for _, flag in ipairs(given.flags or {}) do need(FLAGS[flag], 'unknown flag given') end
  registering.callbacks[given.function_name] = given.callback
  table.insert(registering.list, {given.function_name, given.description or false, given.flags or {}})
end

local function describe(problem)
  local text = type(problem) == 'table' and rawget(problem, 'err')
  if type(text) ~= 'string' then
    text = 'ERR ' .. ((type(problem) == 'string' or type(problem) == 'number') and problem or 'unknown error')
  end
  for level = 2, 12 do
    local frame = getinfo(level, 'Sl')
    if frame and frame.source:sub(1, 6) == '@user_' then return {text, frame.source .. ':' .. frame.currentline} end
  end
  return {text}
end

local function guarded(body)
  sethook(check, '', STEPS_PER_CHECK)
  return xpcall(body, describe)
end

-- Each way in returns true and a value, or false and a list of the error and its place.
local chunks, entry = {}, {}

function entry.compile(id, source, name)
  local chunk, problem = compile(source, name)
  chunks[id] = chunk
  return chunk ~= nil, chunk == nil and {problem}
end

function entry.forget(id) chunks[id] = nil return true end

function entry.eval(id, keys, arguments)
  globals.KEYS, globals.ARGV = keys, arguments
  return guarded(chunks[id])
end

function entry.register(id)
  local chunk, library = chunks[id], {callbacks = {}, list = {}}
  chunks[id] = library.callbacks
  local ok, problem = guarded(function() registering = library chunk() end)
  return ok, ok and library.list or problem
end

function entry.call(id, name, keys, arguments)
  registering, globals.KEYS, globals.ARGV = nil, nil, nil
  return guarded(function() return chunks[id][name](keys, arguments) end)
end

function entry.rest(stopped)
  sethook()
  registering, globals.KEYS, globals.ARGV = nil, nil, nil
  if stopped then collectgarbage() end
  return true
end

return entry
