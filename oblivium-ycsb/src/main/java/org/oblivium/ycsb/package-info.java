/**
 * A YCSB binding for any server that speaks Redis's protocol. It uses no other part of Oblivium.
 *
 * <p>The binding and its properties are part of the supported API.
 */
@NullMarked
package org.oblivium.ycsb;

import org.jspecify.annotations.NullMarked;
