package org.oblivium.proxy.lua;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import party.iroiro.luajava.JFunction;
import party.iroiro.luajava.Lua;
import party.iroiro.luajava.lua51.Lua51;

class PatternGuardTest {
    /** Lua's matcher runs after the rehearsal, so a rehearsal that went another way would bound nothing. */
    @Test
    void theGuardFindsWhatLuaFinds() {
        String script = """
        local items = {'a', 'b', '.', '%a', '%S', '%p', '[ab]', '[^a]', '[]-a]', '[%d(]', '*', '+', '-', '?', '(', ')',
          '(a*)', '()', '%1', '%b()', '%f[a]', '$', '^', '[', '%'}
        local function draw(from, most)
          local parts = {}
          for i = 1, math.random(0, most) do parts[i] = from[math.random(#from)] end
          return table.concat(parts)
        end
        local matched = 0
        for i = 1, 30000 do
          local text, pattern = draw({'a', 'a', 'b', '(', ')', ' ', '1', '^', '\\0'}, 12), draw(items, 5)
          local ok, first, last = pcall(string.find, text, '.?' .. pattern, 2)
          local next = search(text, '.?' .. pattern, 2, false, 1, '')
          if ok then
            assert(next == (first and math.max(last, first) + 1 or math.min(2, #text + 1)), pattern .. ' in ' .. text)
            matched = matched + (first and 1 or 0)
          end
        end
        return matched""";
        try (Lua lua = new Lua51()) {
            lua.openLibraries();
            lua.push((JFunction)
                    thread -> PatternGuard.search(new LuaStack(thread, new Limits(() -> false, bytes -> {}))));
            lua.setGlobal("search");
            lua.run(script);
            assertThat(lua.toNumber(-1)).isGreaterThan(3000);
        }
    }
}
