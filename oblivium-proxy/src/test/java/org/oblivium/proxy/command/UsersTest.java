package org.oblivium.proxy.command;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SettingException;

class UsersTest {
    private final Users users =
            new SimulatedServer(new Geometry(256, 32)).start().instance.users();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "hunter2 | Syntax error",
                "+nosuch | Error in ACL SETUSER modifier '+nosuch': Unknown command or category name in ACL"
            })
    void anErrorInAFileQuotesNoWordThatCouldBeAPassword(String rule, String reason) {
        assertThatThrownBy(() -> users.load("user a on\nuser b on " + rule))
                .isInstanceOf(SettingException.class)
                .hasMessage("aclfile, line 2: " + reason);
    }

    @Test
    void anErrorInACommandQuotesTheRuleAsRedisDoes() {
        assertThatThrownBy(() -> users.change("a", List.of("junk")))
                .hasMessage("Error in ACL SETUSER modifier 'junk': Syntax error");
    }
}
