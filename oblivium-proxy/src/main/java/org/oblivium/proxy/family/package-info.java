/**
 * Redis's commands. {@link org.oblivium.proxy.family.Families} builds their table from the packages below this one, which
 * hold one data type each. Replies and error texts are those of Redis 7.0.
 */
@NullMarked
package org.oblivium.proxy.family;

import org.jspecify.annotations.NullMarked;
