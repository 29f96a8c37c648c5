package org.oblivium.proxy.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonObjectTest {
    @Test
    void membersKeepTheirOrderAndAreIndented() {
        JsonObject json = new JsonObject()
                .with("z", 1L)
                .with("share", 2.0 / 3)
                .with("list", List.of(true, "\"\u00e9\n"))
                .with("none", List.of())
                .with("sorted", JsonObject.sorted(Map.of("b", "2", "a", "1")))
                .with("empty", new JsonObject());
        assertThat(json).hasToString("""
    {
      "z": 1,
      "share": 0.6667,
      "list": [
        true,
        "\\"\\u00E9\\n"
      ],
      "none": [],
      "sorted": {
        "a": "1",
        "b": "2"
      },
      "empty": {}
    }
    """);
    }

    @ParameterizedTest
    @ValueSource(doubles = {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY})
    void aNumberThatJsonCannotHoldIsNull(double number) {
        assertThat(new JsonObject().with("ratio", number)).hasToString("{\n  \"ratio\": null\n}\n");
    }
}
