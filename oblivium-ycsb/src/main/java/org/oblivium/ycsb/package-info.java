/** A YCSB binding for any server that speaks Redis's protocol. It uses no other part of Oblivium. */
@NullMarked
package org.oblivium.ycsb;

import org.jspecify.annotations.NullMarked;
