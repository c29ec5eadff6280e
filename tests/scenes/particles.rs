//! Emitters and effects in scene files.

use crate::*;

const START: &str = "version = 1\n[[model]]\npath = 'cornell'\n";

#[test]
fn a_bad_emitter_is_refused_with_its_line() {
    let folder = Folder::new();
    folder.write("cut.png", b"\x89PNG\r\n\x1a\n\0\0");
    for (keys, cause) in [
        ("life = 1", "line 4: an emitter needs a `rate` or a `burst`"),
        ("rate = 1\nlfie = 1", "line 7: unknown key `lfie`"),
        ("rate = 1\ndelay = 1", "unknown key `delay`"),
        ("rate = nan", "line 6: `rate` must be from 0"),
        ("burst = 2.5", "`burst` must be a whole number"),
        ("rate = 1\nlife = 0", "`life` must be from 0.001"),
        ("rate = 1\nspeed = [2, 1]", "`speed` must give its least value first"),
        ("rate = 1\nspeed = [1, 2, 3]", "`speed` must be a number, or [least, most]"),
        ("rate = 1\nmap = 'a.png'", "did you mean `texture`?"),
        ("rate = 1\ngravity = inf", "`gravity` must be from"),
        ("rate = 1\ndirection = [0, 0, 0]", "must not be [0, 0, 0]"),
        ("rate = 1\nopacity = []", "`opacity` must have from 1 to 8 keys, not 0"),
        ("rate = 1\ngrowth = [1, 1, 1, 1, 1, 1, 1, 1, 1]", "`growth` must have from 1 to 8 keys, not 9"),
        ("rate = 1\ncolor = [[1, 1, 1], [1, 1]]", "`color` must be three numbers"),
        ("rate = 1\ncolor = [2, 1, 1]", "`color` must be from 0 to 1"),
        ("rate = 1\nshape = 'cone'", "unknown shape `cone`"),
        ("rate = 1\nsegments = 4", "`segments` does nothing without `trail`"),
        ("rate = 1\ntexture = 'bad.toml'", "is not PNG"),
        ("rate = 1\ntexture = 'cut.png'", "cut.png"),
        ("rate = 1e9\nlife = 3600", "line 4: it has 3600000000002 particles"),
        ("burst = 1000\nrepeat = 0.001\nlife = 2", "the limit is 1000000"),
        ("burst = 200000\ntrail = 1", "it has 1600000 particles and ribbon segments"),
    ] {
        folder.assert_refused("bad.toml", format!("{START}[[emitter]]\nposition = [0, 0, 0]\n{keys}"), cause);
    }
    folder.assert_refused("bad.toml", format!("{START}[[emitter]]\nrate = 1"), "`position` is missing");
}

#[test]
fn a_bad_effect_is_refused_with_its_line() {
    let (folder, effect) = (Folder::new(), "[[effect]]\nposition = [0, 0, 0]\n");
    let copies = |count| format!("{effect}like = 'fire'\n").repeat(count);
    let lamp = "[[effect.light]]\ntype = 'point'\nintensity = 1\n";
    for (keys, cause) in [
        (format!("{effect}like = 'fier'"), "line 9: unknown earlier effect `fier`"),
        (format!("{effect}name = 'fire'"), "another effect is already called `fire`"),
        ("scale = 0".into(), "`scale` must be from 0.001"),
        ("[[effect.emitter]]\nrate = 1\nstart = 1".into(), "unknown key `start`"),
        ("[[effect.decal]]\nsize = [1, 1]\nstart = 1".into(), "takes `delay` in place of `start`"),
        (format!("{lamp}toggles = [1]"), "unknown key `toggles`"),
        (format!("{lamp}strength = [1, 0]"), "`strength` does nothing without `duration`"),
        (lamp.replace("point", "directional"), "cannot be directional"),
        (format!("{lamp}{lamp}{}", copies(5120)), "it has 10242 lights"),
        (format!("[[effect.emitter]]\nburst = 400000\n{}", copies(2)), "it has 1200000 particles"),
    ] {
        folder.assert_refused("bad.toml", format!("{START}{effect}name = 'fire'\n{keys}"), cause);
    }
}

#[test]
fn the_path_tracer_sees_the_light_of_an_effect_while_it_lasts() {
    let folder = Folder::new();
    folder.write("wall.obj", "v -9 -9 0\nv 9 -9 0\nv 9 9 0\nv -9 9 0\nf 1 2 3 4\n");
    let text = "version = 1\n[[model]]\npath = 'wall.obj'\n[[effect]]\nposition = [3, 0, 1]\nstart = 2\nrepeat = 10\n\
                [[effect.light]]\ntype = 'point'\nposition = [0, 0, 1]\nintensity = 40\ndelay = 1\nduration = 4\n\
                strength = [0, 1, 0.5]";
    let scene = folder.open("flash.toml", text);
    for (time_s, share) in [(2.9, 0.0), (4.0, 0.5), (6.0, 0.75), (7.1, 0.0), (15.0, 1.0)] {
        let direct = probe(&scene.frozen_at(time_s), [3.0, 0.0], Output::Direct);
        assert_near(direct, Vec3::splat(share * 10.0 / std::f32::consts::PI));
    }
}
