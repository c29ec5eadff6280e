//! IES files, lumens and kelvins.

use std::f32::consts::PI;

use conelight::glam::{Vec3, vec3};
use conelight::{Light, Output, Scene};

use crate::model::Model;
use crate::{Folder, assert_near, probe};

/// It is twice as strong along its 90° plane, and has one quadrant.
const WALL_WASHER: &str = "IESNA:LM-63-2002\n[TEST] 1\nTILT=NONE\n1 -1 2.0 3 2 1 2 0 0 0\n0.5 1 40\n0 45 90\n0 90\n100 60 0\n100 120 0\n";

/// A lamp that stands 1 m before the middle of a square.
fn lit(profile: impl AsRef<[u8]>, keys: &str) -> Result<Scene, String> {
    let folder = Folder::new();
    folder.write("square.glb", Model::square().glb());
    folder.write("lamp.ies", profile);
    let text = format!(
        "version = 1\nmodel = [{{ path = 'square.glb', scale = 2 }}]\n[[light]]\nposition = [0, 0, 1]\n{keys}"
    );
    Scene::open(folder.write("scene.toml", text)).map_err(|error| error.to_string())
}

const SPOT: &str =
    "type = 'spot'\ndirection = [0, 0, -1]\ninner_angle = 89\nouter_angle = 90\nprofile = 'lamp.ies'\n";

#[test]
fn a_profile_gives_its_candela_however_its_file_is_saved() {
    let tilted = WALL_WASHER.replace("NONE", "INCLUDE\n1\n2\n0 90\n1 1");
    let one_line = WALL_WASHER.replacen("40\n", "40 ", 1).replace("0 45 90\n", "0,45,90,");
    let latin = [b"[MANUFAC] M\xfcller\n", WALL_WASHER.as_bytes(), b"END\n\x1a"].concat();
    let texts = [
        WALL_WASHER.into(),
        WALL_WASHER.replace('\n', "\r\n"),
        WALL_WASHER.replace('\n', "\r"),
        format!("\u{feff}{WALL_WASHER}"),
        tilted,
        one_line,
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([latin]) {
        let (scene, slant) = (lit(bytes, SPOT).unwrap(), 0.5_f32.powf(1.5));
        for (point, lux) in [
            ([0.0, 0.0], 100.0),
            ([1.0, 0.0], 60.0 * slant),
            ([-1.0, 0.0], 60.0 * slant),
            ([0.0, -1.0], 120.0 * slant),
        ] {
            assert_near(probe(&scene, point, Output::Direct), Vec3::splat(lux / PI));
        }
    }
}

#[test]
fn a_damaged_profile_is_refused_with_its_file_and_line() {
    for (old, new, cause) in [
        ("100 60 0", "100 6o 0", "line 8: `6o` is no number"),
        ("100 120 0\n", "100", "line 9: the file ends before a candela value"),
        ("0 45 90", "0 95 90", "line 6: angles must rise"),
        ("2.0 3 2", "2.0 1e9 2", "line 4: the number of vertical angles must be"),
        ("3 2 1 2", "3 2 7 2", "line 4: the photometric type"),
        ("2.0", "0", "all its candela values are 0"),
        ("2.0", "1e30", "over the limit"),
        ("TILT", "TOLT", "it is no IES file"),
    ] {
        let message = lit(WALL_WASHER.replace(old, new), SPOT).map(drop).unwrap_err();
        assert!(message.contains("lamp.ies") && message.contains(cause), "{message}");
    }
}

#[test]
fn lumens_are_all_that_a_lamp_gives_off() {
    let even = "TILT=NONE\n1 -1 1 2 1 1 2 0 0 0 1 1 0\n0 90\n0\n7 7";
    for (keys, candela) in [
        ("type = 'point'\ncolor = [3, 3, 3]\n", 1.0 / (4.0 * PI)),
        ("type = 'rectangle'\ndirection = [0, 0, -1]\nsize = [0.01, 0.01]\n", 1.0 / PI),
        (
            "type = 'spot'\ndirection = [0, 0, -1]\ninner_angle = 60\nouter_angle = 60\nprofile = 'lamp.ies'\n",
            1.0 / PI,
        ),
    ] {
        let scene = lit(even, &format!("{keys}lumens = 1000")).unwrap();
        assert_near(probe(&scene, [0.0; 2], Output::Direct), Vec3::splat(1000.0 * candela / PI));
    }
    assert!(
        lit(even, "type = 'point'\nlumens = 1\nintensity = 1").map(drop).unwrap_err().contains("not both")
    );
}

#[test]
fn a_temperature_gives_the_colour_of_a_black_body_and_keeps_the_brightness() {
    // CIE illuminant A, at x = 0.4476 and y = 0.4074.
    let bulb = vec3(1.845, 0.826, 0.233);
    assert!(
        Light::color_of_temperature(2856.0).abs_diff_eq(bulb, 0.02),
        "{}",
        Light::color_of_temperature(2856.0)
    );
    let scene = lit("", "type = 'point'\nintensity = 314.16\ntemperature = 2856").unwrap();
    assert_near(probe(&scene, [0.0; 2], Output::Direct), 100.0 * Light::color_of_temperature(2856.0));
}
