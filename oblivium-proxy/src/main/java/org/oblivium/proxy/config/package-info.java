/** Settings: what they are, where they come from, and which of them the state folder fixes. */
@NullMarked
package org.oblivium.proxy.config;

import org.jspecify.annotations.NullMarked;
