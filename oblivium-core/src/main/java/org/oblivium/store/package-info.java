/** The untrusted side: labels, sealed bytes and a fence record. Nothing here holds a key. */
@NullMarked
package org.oblivium.store;

import org.jspecify.annotations.NullMarked;
